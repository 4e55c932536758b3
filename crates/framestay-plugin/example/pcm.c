/* A whole plug-in: an H.264 encoder that stores each macroblock as it is (I_PCM). Its files are lossless and huge.
 *
 *     cc -shared -fPIC -O2 -I ../include pcm.c -o libpcm.so
 *     FRAMESTAY_PLUGIN_PATH=$PWD framestay convert in.mp4 out.mp4 --encoder plugin:pcm
 *
 * Section numbers are those of ITU-T H.264. */

#include <framestay_plugin.h>
#include <stdio.h>
#include <stdlib.h>

enum { SLICE_IDR = 5, SPS = 7, PPS = 8, MB_I_PCM = 25 };

typedef struct {
    FramestayEncoderConfig config;
    uint32_t columns, rows; /* of macroblocks */
    uint8_t *bytes;         /* the packet that is being made */
    size_t size;
    uint32_t pending, pending_bits, zeros, frames;
    int64_t id;
} Encoder;

/* Writes bits, with a byte that prevents start codes where one is needed (7.4.1). */
static void put(Encoder *encoder, uint32_t value, int bits) {
    while (bits--) {
        encoder->pending = encoder->pending << 1 | (value >> bits & 1);
        if (++encoder->pending_bits < 8) continue;

        uint8_t byte = (uint8_t)encoder->pending;
        if (encoder->zeros >= 2 && byte <= 3) {
            encoder->bytes[encoder->size++] = 3;
            encoder->zeros = 0;
        }
        encoder->bytes[encoder->size++] = byte;
        encoder->zeros = byte ? 0 : encoder->zeros + 1;
        encoder->pending_bits = 0;
    }
}

/* Writes an Exp-Golomb code (9.1). */
static void put_code(Encoder *encoder, uint32_t value) {
    int bits = 0;
    while ((value + 1) >> bits) bits++;
    put(encoder, 0, bits - 1);
    put(encoder, value + 1, bits);
}

static void align(Encoder *encoder) {
    put(encoder, 0, (8 - encoder->pending_bits) % 8);
}

static void begin_unit(Encoder *encoder, uint32_t type) {
    for (int byte = 0; byte < 4; byte++) encoder->bytes[encoder->size++] = byte == 3;
    put(encoder, 3 << 5 | type, 8);
}

static void end_unit(Encoder *encoder) {
    put(encoder, 1, 1);
    align(encoder);
}

/* 7.3.2.1 and 7.3.2.2 */
static void put_headers(Encoder *encoder) {
    const FramestayEncoderConfig *config = &encoder->config;
    begin_unit(encoder, SPS);
    put(encoder, 0x42c03e, 24); /* Constrained Baseline, level 6.2 */
    put_code(encoder, 0);       /* its number */
    put_code(encoder, 0);       /* frame_num has four bits */
    put_code(encoder, 2);       /* frames are shown in the order of decoding */
    put_code(encoder, 0);       /* no reference frames */
    put(encoder, 0, 1);
    put_code(encoder, encoder->columns - 1);
    put_code(encoder, encoder->rows - 1);
    put(encoder, 7, 3); /* progressive, and cropped on the right and below */
    put_code(encoder, 0);
    put_code(encoder, (16 * encoder->columns - config->format.width) / 2);
    put_code(encoder, 0);
    put_code(encoder, (16 * encoder->rows - config->format.height) / 2);
    put(encoder, 0x4d, 7); /* of the VUI only the signal's type follows */
    put(encoder, config->color.is_full_range << 1 | 1, 2);
    put(encoder, config->color.primaries << 16 | config->color.transfer << 8 | config->color.matrix, 24);
    put(encoder, 0, 6);
    end_unit(encoder);

    begin_unit(encoder, PPS);
    put(encoder, 0xce38, 16); /* every field is zero */
    end_unit(encoder);
}

static void put_macroblock(Encoder *encoder, const FramestayPixels *pixels, uint32_t column, uint32_t row) {
    put_code(encoder, MB_I_PCM);
    align(encoder);
    for (int plane = 0; plane < 3; plane++) {
        uint32_t side = plane ? 8 : 16;
        uint32_t width = encoder->config.format.width * side / 16;
        uint32_t height = encoder->config.format.height * side / 16;
        for (uint32_t y = row * side; y < (row + 1) * side; y++) {
            for (uint32_t x = column * side; x < (column + 1) * side; x++) {
                put(encoder, x < width && y < height ? pixels->planes[plane][y * pixels->pitches[plane] + x] : 0, 8);
            }
        }
    }
}

static void close_encoder(void *state) {
    Encoder *encoder = state;
    if (encoder) free(encoder->bytes);
    free(encoder);
}

static int32_t fail(const FramestayHost *host, const char *reason) {
    snprintf(host->message, FRAMESTAY_MESSAGE_SIZE, "%s", reason);
    return FRAMESTAY_FAILED;
}

static int32_t open_encoder(const FramestayEncoderConfig *config, void **state, FramestayStream *stream) {
    if (config->bitrate || config->max_bitrate) return fail(&config->host, "it cannot keep to a bitrate");

    Encoder *encoder = calloc(1, sizeof *encoder);
    if (encoder) {
        encoder->config = *config;
        encoder->columns = (config->format.width + 15) / 16;
        encoder->rows = (config->format.height + 15) / 16;
        /* A macroblock has 386 bytes, and half as many again if all are zero. */
        encoder->bytes = malloc(100 + (size_t)600 * encoder->columns * encoder->rows);
    }
    if (!encoder || !encoder->bytes) {
        close_encoder(encoder);
        return fail(&config->host, "there is no memory for it");
    }

    put_headers(encoder);
    stream->extradata = encoder->bytes;
    stream->extradata_size = encoder->size;
    encoder->size = 0;
    *state = encoder;
    return FRAMESTAY_OK;
}

/* 7.3.3 and 7.3.4 */
static int32_t send_frame(void *state, const FramestayFrame *frame, const FramestayPixels *pixels) {
    Encoder *encoder = state;
    if (!frame) return FRAMESTAY_OK;

    begin_unit(encoder, SLICE_IDR);
    put_code(encoder, 0); /* from the first macroblock */
    put_code(encoder, 7); /* an I slice */
    put_code(encoder, 0); /* the PPS */
    put(encoder, 0, 4);   /* frame_num */
    put_code(encoder, encoder->frames++ % 65536);
    put(encoder, 0, 2);
    put_code(encoder, 0); /* the PPS's quantiser */
    for (uint32_t row = 0; row < encoder->rows; row++) {
        for (uint32_t column = 0; column < encoder->columns; column++) put_macroblock(encoder, pixels, column, row);
    }
    end_unit(encoder);
    encoder->id = frame->id;
    return FRAMESTAY_OK;
}

static int32_t receive_packet(void *state, FramestayPacket *packet) {
    Encoder *encoder = state;
    if (!encoder->size) return FRAMESTAY_AGAIN;

    *packet = (FramestayPacket){encoder->bytes, encoder->size, encoder->id, FRAMESTAY_KEYFRAME};
    encoder->size = 0;
    return FRAMESTAY_OK;
}

const FramestayPlugin *framestay_plugin(void) {
    static const FramestayEncoder encoder = {open_encoder, send_frame, receive_packet, close_encoder};
    static const FramestayPlugin plugin = {FRAMESTAY_ABI, NULL, &encoder};
    return &plugin;
}
