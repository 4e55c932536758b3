/* The interface between Framestay and a decoder or encoder in a shared library. docs/plugins.md says how to write,
 * describe and install one. This file is under the MIT or the Apache 2.0 licence, as you choose.
 *
 * Threads. Several codecs of one library may be open at once, on different threads. Each is called by one thread at a
 * time, which need not always be the same one. No call may take longer than 30 seconds.
 *
 * Memory. Whoever allocates frees. Framestay allocates all frames. Unless a field says otherwise, what Framestay passes
 * is valid during the call, and what a plug-in passes is valid until the next call of that codec. */

#ifndef FRAMESTAY_PLUGIN_H
#define FRAMESTAY_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of this interface, and of the manifest. Any change to either gets a new number. */
#define FRAMESTAY_ABI 1

/* What a call returns. */
#define FRAMESTAY_OK 0
#define FRAMESTAY_AGAIN 1     /* From `receive`: nothing is ready until more is sent, or the stream has ended. */
#define FRAMESTAY_FAILED (-1) /* Only `close` will follow, and another codec takes over. Damaged input may be the cause. */

/* The room for the words that explain a failure, with their terminating zero. */
#define FRAMESTAY_MESSAGE_SIZE 256

/* Where frames are. The manifest names one kind for the decoder and one for the encoder. */
#define FRAMESTAY_MEMORY_SYSTEM 0
#define FRAMESTAY_MEMORY_CUDA 1
#define FRAMESTAY_MEMORY_VAAPI 2
#define FRAMESTAY_MEMORY_D3D11 3
#define FRAMESTAY_MEMORY_VIDEOTOOLBOX 4

/* Flags of frames and packets. */
#define FRAMESTAY_KEYFRAME 1u           /* Decoding can start here. On an encoder's frame: make it so, with a closed GOP. */
#define FRAMESTAY_CONCEALED 2u          /* A decoder had to make up part of the frame. */
#define FRAMESTAY_TOP_FIELD_FIRST 4u    /* A decoded frame is interlaced, in this order. */
#define FRAMESTAY_BOTTOM_FIELD_FIRST 8u

/* How hard an encoder is to work. */
#define FRAMESTAY_EFFORT_FAST 0
#define FRAMESTAY_EFFORT_BALANCED 1
#define FRAMESTAY_EFFORT_BEST 2

/* Y'CbCr samples. Above 8 bits each takes a 16-bit little-endian word.
 *
 * System memory has three planes, with values in the low bits. On a GPU the values are in the high bits, and except in
 * 4:4:4 Cb and Cr share the second plane, as in NV12 and P010. */
typedef struct FramestayFormat {
    uint32_t width;
    uint32_t height;
    uint32_t chroma; /* 420, 422 or 444 */
    uint32_t depth;  /* 8 to 16 */
} FramestayFormat;

/* Code points of ITU-T H.273. A decoder that leaves all of it zero gets what the stream's first frame has. */
typedef struct FramestayColor {
    uint32_t primaries;
    uint32_t transfer;
    uint32_t matrix;
    uint32_t is_full_range;
} FramestayColor;

/* A frame's pixels.
 *
 * SYSTEM and CUDA have `planes` and `pitches`, in bytes. CUDA's addresses are `CUdeviceptr`s.
 * The others have `surface`: a `VASurfaceID`, an `ID3D11Texture2D *` with its array `slice`, or a `CVPixelBufferRef`. */
typedef struct FramestayPixels {
    uint8_t *planes[3];
    size_t pitches[3];
    uintptr_t surface;
    uintptr_t slice;
} FramestayPixels;

/* All of a frame but its pixels. */
typedef struct FramestayFrame {
    FramestayFormat format;
    FramestayColor color;
    /* It passes unchanged from a frame to its packet, and from a packet to its frame. An encoder's is the frame's time,
     * in the ticks of `time_base`. */
    int64_t id;
    uint32_t flags;
} FramestayFrame;

/* One coded frame. An encoder writes H.264 and HEVC with start codes. A decoder gets packets as the container has them,
 * which `extradata` tells as it does in FFmpeg, and 64 zero bytes follow each. */
typedef struct FramestayPacket {
    const uint8_t *data;
    size_t size;
    int64_t id;
    uint32_t flags;
} FramestayPacket;

/* What every codec is opened with. `message`, `device` and `stream` are valid until it is closed. */
typedef struct FramestayHost {
    char *message;   /* A call that fails writes why, in UTF-8 and within FRAMESTAY_MESSAGE_SIZE. */
    void *device;    /* A `CUcontext`, a `VADisplay` or an `ID3D11Device *`; otherwise null. */
    void *stream;    /* Under CUDA, the `CUstream` in whose order frames are ready, both ways. */
    uint32_t memory; /* FRAMESTAY_MEMORY_... */
    uint32_t threads; /* The CPU threads that it may keep busy. */
} FramestayHost;

typedef struct FramestayEncoderConfig {
    FramestayHost host;
    const char *codec; /* "h264", "hevc", "vp9" or "av1" */
    FramestayFormat format;
    FramestayColor color; /* To be written into the stream. */
    int32_t time_base[2];  /* The seconds of a tick, as numerator and denominator. */
    int32_t frame_rate[2]; /* The usual frames a second. Each frame's own time may differ. */
    uint64_t bitrate;      /* The mean bits a second; or zero, and then `crf` holds. */
    uint64_t max_bitrate;  /* The most bits in any second; or zero. An encoder that cannot keep to it must fail. */
    float crf;             /* Constant quality, on x264's scale from 0 to 51. */
    uint32_t effort;       /* FRAMESTAY_EFFORT_... */
    uint32_t keyframe_interval; /* The most frames from one keyframe to the next. */
    uint32_t may_add_keyframes; /* Whether it may put further ones at cuts. */
} FramestayEncoderConfig;

/* What an encoder says of its stream on opening. It arrives zeroed. */
typedef struct FramestayStream {
    /* The codec's headers. They may be left out if each keyframe has them. The same configuration must give the same
     * headers, since segments are made by separate encoders. */
    const uint8_t *extradata;
    size_t extradata_size;
    uint32_t reordering; /* The most places by which a frame is shown earlier than it is coded; at most 16. */
} FramestayStream;

typedef struct FramestayEncoder {
    /* Sets `*encoder`. After a failure `close` is not called. */
    int32_t (*open)(const FramestayEncoderConfig *config, void **encoder, FramestayStream *stream);
    /* Takes a frame, once `receive` has said FRAMESTAY_AGAIN. Null pointers end the stream. The pixels may only be
     * read. On a GPU they stay valid until their packet is received, or the encoder is closed. */
    int32_t (*send)(void *encoder, const FramestayFrame *frame, const FramestayPixels *pixels);
    /* Gives the next packet in decoding order; exactly one for each frame. After the end it waits for those. */
    int32_t (*receive)(void *encoder, FramestayPacket *packet);
    void (*close)(void *encoder);
} FramestayEncoder;

typedef struct FramestayDecoderConfig {
    FramestayHost host;
    const char *codec; /* FFmpeg's name for it; for one that FFmpeg does not know, the container's tag, such as "ABCD". */
    /* That of the first frame. While that is unknown, it is the size that the container states, and the rest is zero. */
    FramestayFormat format;
    const uint8_t *extradata;
    size_t extradata_size;
} FramestayDecoderConfig;

typedef struct FramestayDecoder {
    /* Sets `*decoder`. After a failure `close` is not called. */
    int32_t (*open)(const FramestayDecoderConfig *config, void **decoder);
    /* Takes a packet, once `receive` has said FRAMESTAY_AGAIN. Null ends the stream. */
    int32_t (*send)(void *decoder, const FramestayPacket *packet);
    /* Describes the next frame in display order. After the end it waits for those that remain. From the first keyframe
     * on each packet must give a frame, unless it has the second field of the one before. */
    int32_t (*receive)(void *decoder, FramestayFrame *frame);
    /* Writes that frame's pixels into `target`. It follows each FRAMESTAY_OK of `receive`, unless the frame is hidden. */
    int32_t (*copy)(void *decoder, const FramestayPixels *target);
    /* Forgets all that was sent, the end too, as for a seek. */
    void (*reset)(void *decoder);
    void (*close)(void *decoder);
} FramestayDecoder;

/* It must stay valid for the life of the process. A library is never unloaded. */
typedef struct FramestayPlugin {
    uint32_t abi;                    /* FRAMESTAY_ABI. It stays the first field in every version. */
    const FramestayDecoder *decoder; /* Either may be null. */
    const FramestayEncoder *encoder;
} FramestayPlugin;

/* The one function that a plug-in exports. */
#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
const FramestayPlugin *framestay_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
