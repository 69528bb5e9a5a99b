// SPDX-License-Identifier: GPL-2.0
/* For the manual's pictures: makes texts, indexes them on two threads, and answers queries. */
#include <algorithm>
#include <map>
#include <pthread.h>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#define noinline __attribute__((__noinline__))

using Words = std::vector<std::string>;
using Index = std::map<std::string, std::vector<int>>;

static std::mt19937 dice;

noinline std::string make_word()
{
	std::string word;

	for (size_t left = 2 + dice() % 4; left; left--)
		word += static_cast<char>('a' + dice() % 9);
	return word;
}

noinline Words load_texts(size_t count)
{
	Words texts(count);

	for (std::string &text : texts) {
		for (int i = 0; i < 500; i++)
			text += make_word() + ' ';
	}
	return texts;
}

noinline Words tokenize(const std::string &text)
{
	std::istringstream in(text);
	Words words;

	for (std::string word; in >> word;)
		words.push_back(word);
	return words;
}

noinline void add_postings(Index &index, const Words &words, int text)
{
	for (const std::string &word : words)
		index[word].push_back(text);
}

noinline void build_index(Index &index, const Words &texts, size_t first)
{
	pthread_setname_np(pthread_self(), "worker");
	for (size_t i = first; i < texts.size(); i += 2)
		add_postings(index, tokenize(texts[i]), static_cast<int>(i));
}

noinline std::vector<int> look_up(const Index &index, const Words &words)
{
	std::vector<int> hits;

	for (const std::string &word : words) {
		if (auto found = index.find(word); found != index.end())
			hits.insert(hits.end(), found->second.begin(), found->second.end());
	}
	return hits;
}

noinline size_t rank_hits(std::vector<int> hits)
{
	std::partial_sort(hits.begin(), hits.begin() + std::min<size_t>(hits.size(), 8),
			  hits.end());
	return hits.size();
}

noinline size_t serve_queries(const Index &index, int count)
{
	size_t hits = 0;

	while (count--)
		hits += rank_hits(look_up(index, tokenize(make_word() + ' ' + make_word())));
	return hits;
}

int main()
{
	const Words texts = load_texts(4000);
	Index even, odd;
	std::thread first(build_index, std::ref(even), std::cref(texts), 0);
	std::thread second(build_index, std::ref(odd), std::cref(texts), 1);

	first.join();
	second.join();
	return !serve_queries(even, 150000);
}
