/* The software encoders behind the stand-in for NVENC. */

#include <stdbool.h>
#include <stdint.h>

#include <ffnvcodec/nvEncodeAPI.h>

/* Planar 4:2:0, with two bytes to a sample above 8 bits. */
struct picture {
    uint8_t *planes[3];
    int pitches[3];
    int64_t pts;
    bool is_keyframe;
};

/* Its bytes are its own. */
struct packet {
    uint8_t *bytes;
    uint32_t size;
    int64_t pts;
    NV_ENC_PIC_TYPE type;
};

struct coder {
    /* Returns null if it cannot code that. */
    void *(*open)(const NV_ENC_INITIALIZE_PARAMS *parameters, int depth, struct packet *headers);
    /* Takes a picture, or null after the last, and says whether it has given a packet. */
    bool (*encode)(void *encoder, const struct picture *picture, struct packet *packet);
    void (*close)(void *encoder);
};

extern const struct coder H264_CODER, HEVC_CODER;
