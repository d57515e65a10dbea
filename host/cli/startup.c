/* What must be put right before anything else runs, even the constructors of libraries. */
#include "cli/cli.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OPENBLAS_BYTES_PER_THREAD ((size_t)129 << 20)

/* A file would otherwise take the number of a closed stream, and get what is printed there. These
 * are opened the wrong way round, so that using them still fails. */
static void hold_closed_streams(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) < 0) return;
}

static char *find_variable(char **environment, const char *name)
{
    const size_t length = strlen(name);
    for (char **entry = environment; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

/* As it loads, OpenBLAS maps a buffer for each thread, and tries for ever if that fails. */
static void check_address_space(char **environment)
{
    static const char message[] = "warpfit: out of memory: OpenBLAS needs 129 MiB of address space "
                                  "for each core; raise ulimit -v, or set OMP_NUM_THREADS\n";
    cpu_set_t cores;
    size_t n_threads =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    const char *setting = find_variable(environment, "OMP_NUM_THREADS");
    const size_t wanted = setting ? strtoul(setting, NULL, 10) : 0;
    if (wanted > 0 && wanted < n_threads) n_threads = wanted;
    const size_t n_bytes = n_threads * OPENBLAS_BYTES_PER_THREAD;
    void *trial = mmap(NULL, n_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial != MAP_FAILED && munmap(trial, n_bytes) == 0) return;
    if (write(STDERR_FILENO, message, strlen(message)) != 0) _exit(CLI_FAILED);
}

/* A thread of libgomp that waits spins for milliseconds, on a core that the thread it waits for may
 * need. Only the environment can change that, and libgomp reads it before main could set it. */
char *getenv(const char *name)
{
    static char few[] = "1000";
    char *value = find_variable(environ, name);
    if (value || strcmp(name, "GOMP_SPINCOUNT") != 0) return value;
    return find_variable(environ, "OMP_WAIT_POLICY") ? NULL : few;
}

static void start_up(int argc, char **argv, char **environment)
{
    hold_closed_streams();
    check_address_space(environment);
}

__attribute__((used, section(".preinit_array"))) static void (*const first)(int, char **,
                                                                            char **) = start_up;
