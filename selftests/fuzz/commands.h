/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The command lines that hostile recordings are given to, one string on each line; "@" is the
 * recording. They run in the folder that seeds.py fills, and look for binaries only there.
 * hostile.py reads this file too.
 */
#ifndef PERFX_FUZZ_COMMANDS_H
#define PERFX_FUZZ_COMMANDS_H

/* clang-format off */
static const char *const fuzz_commands[] = {
	"report -i @ --symfs root",
	"report -i @ --symfs root --no-children --group -n -s comm,pid,cpu,dso,sym,parent",
	"report -i @ --symfs root --hierarchy -g fractal,0,callee,srcline -s time,srcfile,trace",
	"report -i @ --symfs root --json --kallsyms kallsyms --time 10%-90%",
	"report -i @ --symfs root -b -g folded --header -I",
	"report -i @ --symfs root --off-cpu -s state,preemptor,sym",
	"report -i @ --symfs root --wall -s comm,state,waker,sym",
	"report -i @ --symfs root -D",
	"report -i @ --symfs root --stats",
	"report -i @ --symfs root --mmaps",
	"script -i @ --symfs root --kallsyms kallsyms",
	"script -i @ --symfs root --header -I --show-task-events --show-mmap-events --show-switch-events --show-namespace-events --show-cgroup-events --show-lost-events --show-bpf-events --show-text-poke-events",
	"script -i @ --symfs root --deltatime -F +pid,+misc,+dsoff,+srcline,+flags --inline",
	"script -i @ --symfs root -F comm,tid,cpu,time,ip,sym,addr,data_src,weight,cgroup,iregs,uregs,brstack,brstacksym,brstackoff,phys_addr,data_page_size,code_page_size",
	"script -i @ --symfs root -L -F +tod -C 0-2 --show-round-events",
	"script -i @ --symfs root --json",
	"script -i @ --symfs root --filter prev_comm~*a||next_pid>10||CPU==1",
	"report -i @ --symfs root --raw-trace --hierarchy",
	"sched -i @ timehist --symfs root -S -w -M -n -V --state --show-prio",
	"sched -i @ latency",
	"latency -i @ --from sched:sched_waking --to sched:sched_switch --by pid=next_pid",
	"latency -i @ --from cpu-clock --to cpu-clock --json",
	"sched -i @ map --compact",
	"sched -i @ timehist --symfs root -I -S",
	"report -i @ --symfs root -T --stitch-lbr -s socket,cgroup,dso_size,symoff,addr,weight,transaction",
	"report -i @ --symfs root --branch-history --show-ref-call-graph",
	"report -i @ --symfs root --total-cycles",
	"script -i @ --symfs root -F +insn,+insnlen,+disasm",
	"annotate -i @ --symfs root --kallsyms kallsyms -l --group",
	"annotate -i @ --symfs root --stdio2 --skip-empty",
	"annotate -i @ --symfs root --json",
	"mem -i @ report --symfs root --no-branch-stack -p --data-page-size",
	"data convert -i @ --symfs root -f --to-json out.json",
	"diff --symfs root -c cycles --cycles-hist @ other.data",
	"diff --symfs root --stream @ other.data",
	"diff --symfs root @ other.data",
	"diff --symfs root --json --fail-above 1000000000 @ @",
	"evlist -i @ -v --trace-fields",
	"evlist -i @ -g",
	"buildid-list -i @",
	"flamegraph -i @ --symfs root -o out.html --diff other.data",
	"flamegraph -i @ --symfs root -o out.svg --off-cpu",
	"flamegraph -i @ --symfs root -o out.html --wall",
	"export -i @ --symfs root --format folded",
	"export -i @ --symfs root --format firefox",
	"export -i @ --symfs root --format firefox --wall -o out.json.gz",
	"export -i @ --symfs root --format pprof -o out.pb.gz",
	"explain -i @ --symfs root -v",
	"archive -i @ --symfs root -o out.tar",
	"check -i @",
	"repair -i @ -o out.data",
};
/* clang-format on */

#endif
