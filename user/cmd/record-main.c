// SPDX-License-Identifier: GPL-2.0
#include "cmd/record.h"

int main(int argc, char **argv)
{
	return record_run(&(struct record_manner){}, argc, argv);
}
