/* Functions that load a system's library when they are first called, so that the program starts where it is missing.
 *
 * The including file defines LIBRARY, and FAILURE as what a function returns without it, and names each function with
 * LAZY. That suits any function of up to twelve integers and pointers: the calling conventions of x86-64 and AArch64
 * pass those alike, and a function ignores the ones that it does not have. Without the library, the caller must give
 * up at its first failure, as FFmpeg and cpal do: FAILURE is no use as a pointer or a size.
 */

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>

typedef intptr_t word;
typedef word (*function)(word, word, word, word, word, word, word, word, word, word, word, word);

static void *library;

static void load(void) {
    library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
}

static function find(const char *name, _Atomic function *known) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (library && !*known) {
        *known = (function)dlsym(library, name);
    }
    return *known;
}

/* Hidden, or the real library's calls of its own functions would come here. */
#define LAZY(name)                                                                                      \
    __attribute__((visibility("hidden"))) word name(word a, word b, word c, word d, word e, word f,     \
                                                    word g, word h, word i, word j, word k, word l) {   \
        static _Atomic function known;                                                                  \
        function real = find(#name, &known);                                                            \
        return real ? real(a, b, c, d, e, f, g, h, i, j, k, l) : FAILURE;                               \
    }
