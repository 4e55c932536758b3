/* A plug-in for tests: the example's encoder, and a decoder of raw 4:2:0 video. Both take CUDA's memory too.
 * The variable FAULT names what it does wrong, and a library that is loaded makes the file `loaded`. */

#define framestay_plugin example_plugin
#include "pcm.c"
#undef framestay_plugin

#include <dlfcn.h>
#include <string.h>

static int has_fault(const char *name) {
    return getenv("FAULT") && !strcmp(getenv("FAULT"), name);
}

__attribute__((constructor)) static void leave_mark(void) {
    fclose(fopen("loaded", "w"));
}

/* Copies one row to or from CUDA's memory, in the order of the host's stream. */
static void copy_by_cuda(const FramestayHost *host, void *to, const void *from, size_t bytes) {
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW), *context;
    ((int (*)(void *))dlsym(cuda, "cuCtxPushCurrent_v2"))(host->device);
    ((int (*)(void *, const void *, size_t, void *))dlsym(cuda, "cuMemcpyAsync"))(to, from, bytes, host->stream);
    ((int (*)(void *))dlsym(cuda, "cuStreamSynchronize"))(host->stream);
    ((int (*)(void **))dlsym(cuda, "cuCtxPopCurrent_v2"))(&context);
}

/* The planes of a picture that has no padding. */
static FramestayPixels packed(uint8_t *bytes, FramestayFormat format) {
    size_t luma = (size_t)format.width * format.height;
    return (FramestayPixels){{bytes, bytes + luma, bytes + luma * 5 / 4}, {format.width, format.width / 2, format.width / 2}};
}

static int32_t open_faulty(const FramestayEncoderConfig *config, void **state, FramestayStream *stream) {
    if (has_fault("refuses")) return fail(&config->host, "the licence has \xff\x1b[2Jexpired");
    return open_encoder(config, state, stream);
}

static int32_t send_faulty(void *state, const FramestayFrame *frame, const FramestayPixels *pixels) {
    Encoder *encoder = state;
    if (!frame) return FRAMESTAY_OK;
    if (encoder->frames >= 3 && has_fault("fails later")) return fail(&encoder->config.host, "it is tired");
    if (encoder->frames == 3 && has_fault("drops a frame")) return encoder->frames++, FRAMESTAY_OK;

    FramestayFrame own = *frame;
    FramestayPixels planes = *pixels;
    uint32_t width = own.format.width;
    uint8_t *bytes = malloc((size_t)width * own.format.height * 2), *pairs = malloc(width);
    if (encoder->config.host.memory == FRAMESTAY_MEMORY_CUDA) {
        planes = packed(bytes, own.format);
        for (uint32_t y = 0; y < own.format.height; y++) {
            copy_by_cuda(&encoder->config.host, bytes + y * width, pixels->planes[0] + y * pixels->pitches[0], width);
            copy_by_cuda(&encoder->config.host, pairs, pixels->planes[1] + y / 2 * pixels->pitches[1], width);
            for (uint32_t x = 0; x < width; x++) planes.planes[1 + x % 2][y / 2 * width / 2 + x / 2] = pairs[x];
        }
    }
    if (has_fault("swaps colours")) planes.planes[1] = pixels->planes[2];
    if (encoder->frames >= 3 && has_fault("invents times")) own.id += 1;
    send_frame(state, &own, &planes);
    free(bytes);
    free(pairs);
    return FRAMESTAY_OK;
}

static int32_t receive_faulty(void *state, FramestayPacket *packet) {
    int32_t status = receive_packet(state, packet);
    if (((Encoder *)state)->frames > 1 && has_fault("makes no keyframes")) packet->flags = 0;
    return status;
}

typedef struct {
    FramestayDecoderConfig config;
    uint8_t *bytes;
    int64_t id;
    int has_frame, frames;
} Decoder;

static int32_t open_decoder(const FramestayDecoderConfig *config, void **state) {
    if (has_fault("refuses")) return fail(&config->host, "the licence has expired");
    Decoder *decoder = *state = calloc(1, sizeof *decoder);
    decoder->config = *config;
    decoder->config.format.chroma = 420;
    decoder->config.format.depth = 8;
    return FRAMESTAY_OK;
}

static int32_t send_packet(void *state, const FramestayPacket *packet) {
    Decoder *decoder = state;
    if (!packet) return FRAMESTAY_OK;
    if (decoder->frames++ >= 3 && has_fault("fails later")) return fail(&decoder->config.host, "it is tired");
    decoder->bytes = memcpy(realloc(decoder->bytes, packet->size), packet->data, packet->size);
    decoder->id = packet->id;
    decoder->has_frame = !(decoder->frames == 4 && has_fault("drops a frame")) && !(decoder->frames > 3 && has_fault("stops"));
    return FRAMESTAY_OK;
}

static int32_t receive_frame(void *state, FramestayFrame *frame) {
    Decoder *decoder = state;
    if (!decoder->has_frame) return FRAMESTAY_AGAIN;
    decoder->has_frame = 0;
    *frame = (FramestayFrame){.format = decoder->config.format, .id = decoder->id, .flags = FRAMESTAY_KEYFRAME};
    if (decoder->frames > 3 && has_fault("invents times")) frame->id += 1000;
    if (has_fault("has huge frames")) frame->format.width = 1 << 30;
    return FRAMESTAY_OK;
}

static int32_t copy_frame(void *state, const FramestayPixels *target) {
    Decoder *decoder = state;
    const FramestayHost *host = &decoder->config.host;
    uint32_t width = decoder->config.format.width;
    FramestayPixels source = packed(decoder->bytes, decoder->config.format);
    if (has_fault("swaps colours")) source.planes[1] = source.planes[2];

    uint8_t *pairs = malloc(width);
    for (uint32_t y = 0; y < decoder->config.format.height; y++) {
        if (host->memory == FRAMESTAY_MEMORY_CUDA) {
            for (uint32_t x = 0; x < width; x++) pairs[x] = source.planes[1 + x % 2][y / 2 * width / 2 + x / 2];
            copy_by_cuda(host, target->planes[0] + y * target->pitches[0], source.planes[0] + y * width, width);
            copy_by_cuda(host, target->planes[1] + y / 2 * target->pitches[1], pairs, width);
            continue;
        }
        for (int plane = 0; plane < 3; plane++) {
            size_t row = plane ? y / 2 : y, bytes = source.pitches[plane];
            memcpy(target->planes[plane] + row * target->pitches[plane], source.planes[plane] + row * bytes, bytes);
        }
    }
    free(pairs);
    return FRAMESTAY_OK;
}

static void reset_decoder(void *state) {
    ((Decoder *)state)->has_frame = 0;
}

static void close_decoder(void *state) {
    free(((Decoder *)state)->bytes);
    free(state);
}

#ifdef NEEDS_MORE
void missing_function(void);
#endif

#ifndef NO_ENTRY
const FramestayPlugin *framestay_plugin(void) {
    static FramestayDecoder decoder = {open_decoder, send_packet, receive_frame, copy_frame, reset_decoder, close_decoder};
    static FramestayEncoder encoder = {open_faulty, send_faulty, receive_faulty, close_encoder};
    static FramestayPlugin plugin = {FRAMESTAY_ABI, &decoder, &encoder};
#ifdef NEEDS_MORE
    missing_function();
#endif
    if (has_fault("is newer")) plugin.abi++;
    if (has_fault("lacks a function")) encoder.receive = NULL;
    return has_fault("declines") ? NULL : &plugin;
}
#endif
