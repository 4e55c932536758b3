/* hold FILE SHARING: keeps a file open until standard input ends, as a player or an editor would. Others may read it
 * meanwhile if SHARING is "read". It keeps Wine's desktop running too. */

#include <stdio.h>
#include <string.h>
#include <windows.h>

int main(int count, char **arguments) {
    GetDesktopWindow();
    DWORD sharing = count > 2 && !strcmp(arguments[2], "read") ? FILE_SHARE_READ : 0;
    if (CreateFileA(arguments[1], GENERIC_READ, sharing, NULL, OPEN_EXISTING, 0, NULL) == INVALID_HANDLE_VALUE) {
        return 1;
    }
    puts("held");
    fflush(stdout);
    getchar();
    return 0;
}
