// SPDX-License-Identifier: GPL-2.0
// ledger SECONDS: C++ with deep templates and much inlining, for unwinding and demangling.
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <regex>
#include <string>
#include <vector>

struct Account {
	std::string number;
	std::vector<std::shared_ptr<Account>> parts;
};

static std::minstd_rand dice;

static std::shared_ptr<Account> open_account(int levels)
{
	auto account = std::make_shared<Account>();

	for (unsigned int digits = 4 + dice() % 16; digits; digits--)
		account->number += "0123456789-/ABCD"[dice() % 16];
	account->parts.resize(levels ? 2 : 0);
	std::generate(account->parts.begin(), account->parts.end(),
		      [=] { return open_account(levels - 1); });
	return account;
}

static void audit(const Account &account, const std::function<void(const Account &)> &check)
{
	check(account);
	std::for_each(account.parts.begin(), account.parts.end(),
		      [&](const auto &part) { audit(*part, check); });
}

int main(int argc, char **argv)
{
	const std::regex suspicious("([0-5]+)[-/]*(A|B|C)");
	size_t found = 0;

	while (argc > 1 && std::clock() < std::atof(argv[1]) * CLOCKS_PER_SEC) {
		std::map<std::string, int> seen;

		audit(*open_account(10), [&](const Account &account) {
			if (!seen[account.number]++ && dice() % 4 == 0)
				found += std::regex_search(account.number, suspicious);
		});
	}
	return !found;
}
