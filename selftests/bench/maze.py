# SPDX-License-Identifier: GPL-2.0
"""Prints a C program of 2,000 functions that takes 20,000 call paths, 20 to 40 deep, some often."""

import random

FLOORS, ROOMS, ROUTES = 40, 50, 20000

ROOM = """
__attribute__((noinline)) void {name}(unsigned long route, int left)
{{
	unsigned int door = (route = route * 2862933555777941757UL + 3037000493UL) >> 56;

	for (int i = 0; i < (left ? 10 : 3000); i++)
		steps += i;
	{onward}
	steps++;
}}"""
ONWARD = "if (left) door < 180 ? {0}({args}) : door < 230 ? {1}({args}) : {2}({args});"
MAIN = f"""
int main(int argc, char **argv)
{{
	for (long n = 0; n % 1024 || clock() < atof(argv[1]) * CLOCKS_PER_SEC; n++) {{
		double draw = drand48();
		unsigned long route = draw * draw * draw * {ROUTES};

		floor0_room0(route, 18 + route % 20);
	}}
}}"""


def main() -> None:
    dice = random.Random(7)
    print("#include <stdlib.h>\n#include <time.h>\n\nvolatile unsigned long steps;")
    for floor in reversed(range(FLOORS)):
        for room in range(ROOMS):
            doors = [f"floor{floor + 1}_room{n}" for n in dice.sample(range(ROOMS), 3)]
            onward = ONWARD.format(*doors, args="route, left - 1") if floor + 1 < FLOORS else ""
            print(ROOM.format(name=f"floor{floor}_room{room}", onward=onward))
    print(MAIN)


if __name__ == "__main__":
    main()
