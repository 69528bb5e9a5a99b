// SPDX-License-Identifier: GPL-2.0
/* vcpu SECONDS: runs a KVM guest that does nothing but spin. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __aarch64__

#define BRANCH_TO_SELF 0x14000000

static int must(int result, const char *what)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
	return result;
}

static void on_alarm(int signal)
{
}

/* A new CPU starts at address 0. */
int main(int argc, char **argv)
{
	uint32_t *code = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region memory = { .memory_size = getpagesize(),
						      .userspace_addr = (uintptr_t)code };
	int kvm = must(open("/dev/kvm", O_RDWR), "/dev/kvm");
	int machine = must(ioctl(kvm, KVM_CREATE_VM, 0), "machine");
	int cpu = must(ioctl(machine, KVM_CREATE_VCPU, 0), "CPU");
	struct kvm_vcpu_init init;

	*code = BRANCH_TO_SELF;
	must(ioctl(machine, KVM_SET_USER_MEMORY_REGION, &memory), "memory");
	must(ioctl(machine, KVM_ARM_PREFERRED_TARGET, &init), "target");
	must(ioctl(cpu, KVM_ARM_VCPU_INIT, &init), "reset");
	signal(SIGALRM, on_alarm);
	alarm(argc > 1 ? strtoul(argv[1], NULL, 10) : 1);
	return !(ioctl(cpu, KVM_RUN, 0) < 0 && errno == EINTR);
}

#else

int main(void)
{
	errx(EXIT_FAILURE, "there is guest code only for arm64");
}

#endif
