/* compile_hlsl DLL: has that DXC compile each ID.STAGE.ENTRY.hlsl of the current folder, with wgpu's arguments. It
 * prints "ok" or the compiler's complaints for each. MinGW has no dxcapi.h, so the methods go by their places. */

#include <stdio.h>
#include <windows.h>

static const GUID COMPILER = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID I_COMPILER_3 = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID I_RESULT = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};

struct source {
    const void *text;
    SIZE_T bytes;
    UINT code_page;
};

struct blob {
    const struct {
        void *unknown[3];
        const char *(*text)(struct blob *);
    } *methods;
};

struct result {
    const struct {
        void *unknown[3];
        HRESULT (*status)(struct result *, HRESULT *);
        void *output;
        HRESULT (*errors)(struct result *, struct blob **);
    } *methods;
};

struct compiler {
    const struct {
        void *unknown[3];
        HRESULT (*compile)(struct compiler *, const struct source *, const wchar_t **, UINT32, void *, const GUID *, struct result **);
    } *methods;
};

static void compile(struct compiler *compiler, const wchar_t *name) {
    static char text[4 << 20];
    FILE *file = _wfopen(name, L"rb");
    struct source source = {text, fread(text, 1, sizeof text - 1, file), CP_UTF8};
    text[source.bytes] = 0;
    fclose(file);

    wchar_t stage[8], entry[64], profile[16];
    BOOL has_halves = strstr(text, "half") != NULL;
    swscanf(name, L"%*[^.].%7l[^.].%63l[^.]", stage, entry);
    swprintf(profile, 16, L"%ls_6_%d", stage, has_halves ? 2 : 0);
    const wchar_t *arguments[] = {L"-E", entry, L"-T", profile, L"-HV", L"2018", L"-no-warnings", L"-Ges", L"-enable-16bit-types"};

    struct result *result;
    struct blob *errors;
    HRESULT status;
    compiler->methods->compile(compiler, &source, arguments, has_halves ? 9 : 8, NULL, &I_RESULT, &result);
    result->methods->status(result, &status);
    result->methods->errors(result, &errors);
    printf("%ls: %s\n", name, SUCCEEDED(status) ? "ok" : errors->methods->text(errors));
}

int main(int count, char **arguments) {
    HRESULT (*create)(const GUID *, const GUID *, struct compiler **) =
        (void *)GetProcAddress(LoadLibraryA(arguments[count - 1]), "DxcCreateInstance");
    struct compiler *compiler;
    if (!create || FAILED(create(&COMPILER, &I_COMPILER_3, &compiler))) {
        return 1;
    }
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(L"*.hlsl", &found);
    do {
        compile(compiler, found.cFileName);
    } while (FindNextFileW(search, &found));
    return 0;
}
