// SPDX-License-Identifier: GPL-2.0
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.stream.IntStream;

/** Routes MILLISECONDS: gives the JVM's compilers and its collector work for that long. */
public class Routes {
	record Stop(String name, int distance) {}

	static int farthest(int size) {
		PriorityQueue<Stop> open = new PriorityQueue<>((a, b) -> a.distance - b.distance);
		Map<String, Integer> reached = new HashMap<>();

		for (open.add(new Stop("s0", 0)); !open.isEmpty();) {
			Stop stop = open.poll();
			int number = Integer.parseInt(stop.name.replaceAll("[a-z]", ""));

			if (reached.putIfAbsent(stop.name, stop.distance) == null)
				IntStream.of(1, 7, 31).forEach(step -> open.add(new Stop(
					"s%d".formatted((3 * number + step) % size), stop.distance + step)));
		}
		return reached.values().stream().max(Integer::compare).orElse(0);
	}

	public static void main(String[] arguments) {
		long end = System.currentTimeMillis() + Long.parseLong(arguments[0]), total = 0;

		while (System.currentTimeMillis() < end)
			total += farthest(5000);
		System.out.println(total);
	}
}
