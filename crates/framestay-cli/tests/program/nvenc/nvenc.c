/* A stand-in for libnvidia-encode.so.1, which codes H.264 and HEVC in software. It reads its frames through whichever
 * libcuda.so.1 there is, so on a card without an encoder it runs with the real one.
 *
 * It refuses what NVIDIA's guide forbids: a pitch or format that does not fit, a frame that is not mapped, and a
 * bitstream that is locked before it is ready. These variables make it misbehave:
 *
 *   NVENC_SESSIONS   the most sessions at once, as on a GeForce card
 *   NVENC_CRASH_AT   the frame of a session at which the process aborts
 *   NVENC_HANG_AT    the frame of a session from which it never returns
 */

#include "coder.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ffnvcodec/dynlink_cuda.h>

enum { B_FRAMES = 3, MOST_WAITING = 128 };

struct resource {
    NV_ENC_REGISTER_RESOURCE description;
    bool is_mapped;
};

struct session {
    CUcontext context;
    CUstream stream;
    const struct coder *coder;
    void *encoder;
    uint32_t width, height;
    int depth, b_frames, frames;
    struct packet headers;
    /* The bitstream buffers of the frames so far. Packets fill them in the order of coding. */
    struct packet *waiting[MOST_WAITING];
    int filled;
};

static atomic_int sessions;

static int setting(const char *name, int otherwise) {
    const char *text = getenv(name);
    return text ? atoi(text) : otherwise;
}

static bool is_guid(GUID one, GUID other) {
    return !memcmp(&one, &other, sizeof one);
}

static NVENCSTATUS open_session(NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS *asked, void **opened) {
    if (asked->apiVersion != NVENCAPI_VERSION) {
        return NV_ENC_ERR_INVALID_VERSION;
    }
    if (asked->deviceType != NV_ENC_DEVICE_TYPE_CUDA || !asked->device) {
        return NV_ENC_ERR_INVALID_DEVICE;
    }
    if (++sessions > setting("NVENC_SESSIONS", 8)) {
        sessions--;
        return NV_ENC_ERR_INCOMPATIBLE_CLIENT_KEY;
    }
    struct session *session = calloc(1, sizeof *session);
    session->context = asked->device;
    *opened = session;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS close_session(void *opened) {
    struct session *session = opened;
    if (session->encoder) {
        session->coder->close(session->encoder);
    }
    free(session->headers.bytes);
    free(session);
    sessions--;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS count_codecs(void *, uint32_t *count) {
    *count = 2;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS list_codecs(void *session, GUID *codecs, uint32_t, uint32_t *count) {
    codecs[0] = NV_ENC_CODEC_H264_GUID;
    codecs[1] = NV_ENC_CODEC_HEVC_GUID;
    return count_codecs(session, count);
}

static NVENCSTATUS get_capability(void *, GUID codec, NV_ENC_CAPS_PARAM *asked, int *value) {
    switch (asked->capsToQuery) {
    case NV_ENC_CAPS_WIDTH_MAX:
    case NV_ENC_CAPS_HEIGHT_MAX: *value = 4096; break;
    case NV_ENC_CAPS_NUM_MAX_BFRAMES: *value = B_FRAMES; break;
    case NV_ENC_CAPS_SUPPORT_10BIT_ENCODE: *value = is_guid(codec, NV_ENC_CODEC_HEVC_GUID); break;
    case NV_ENC_CAPS_SUPPORT_CABAC: *value = 1; break;
    default: *value = 0;
    }
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS get_preset(void *, GUID, GUID, NV_ENC_TUNING_INFO, NV_ENC_PRESET_CONFIG *preset) {
    preset->presetCfg.gopLength = 250;
    preset->presetCfg.frameIntervalP = B_FRAMES + 1;
    preset->presetCfg.rcParams.rateControlMode = NV_ENC_PARAMS_RC_VBR;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS initialise(void *opened, NV_ENC_INITIALIZE_PARAMS *asked) {
    struct session *session = opened;
    const NV_ENC_CONFIG *config = asked->encodeConfig;
    session->coder = is_guid(asked->encodeGUID, NV_ENC_CODEC_HEVC_GUID) ? &HEVC_CODER : &H264_CODER;
    session->depth = is_guid(config->profileGUID, NV_ENC_HEVC_PROFILE_MAIN10_GUID) ? 10 : 8;
    session->width = asked->encodeWidth;
    session->height = asked->encodeHeight;
    session->b_frames = config->frameIntervalP - 1;
    if (session->b_frames <= B_FRAMES && asked->enablePTD && !asked->enableEncodeAsync) {
        session->encoder = session->coder->open(asked, session->depth, &session->headers);
    }
    return session->encoder ? NV_ENC_SUCCESS : NV_ENC_ERR_INVALID_PARAM;
}

static NVENCSTATUS set_streams(void *opened, NV_ENC_CUSTREAM_PTR input, NV_ENC_CUSTREAM_PTR) {
    ((struct session *)opened)->stream = *(CUstream *)input;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS get_headers(void *opened, NV_ENC_SEQUENCE_PARAM_PAYLOAD *payload) {
    const struct packet *headers = &((struct session *)opened)->headers;
    if (payload->inBufferSize < headers->size) {
        return NV_ENC_ERR_NOT_ENOUGH_BUFFER;
    }
    memcpy(payload->spsppsBuffer, headers->bytes, headers->size);
    *payload->outSPSPPSPayloadSize = headers->size;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS register_resource(void *opened, NV_ENC_REGISTER_RESOURCE *asked) {
    const struct session *session = opened;
    bool is_deep = session->depth > 8;
    bool fits = asked->resourceType == NV_ENC_INPUT_RESOURCE_TYPE_CUDADEVICEPTR &&
                asked->bufferFormat == (is_deep ? NV_ENC_BUFFER_FORMAT_YUV420_10BIT : NV_ENC_BUFFER_FORMAT_NV12) &&
                asked->width >= session->width && asked->height >= session->height &&
                asked->pitch >= asked->width << is_deep && asked->pitch % 4 == 0;
    if (!fits) {
        return NV_ENC_ERR_RESOURCE_REGISTER_FAILED;
    }
    struct resource *resource = calloc(1, sizeof *resource);
    resource->description = *asked;
    asked->registeredResource = resource;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS unregister_resource(void *, NV_ENC_REGISTERED_PTR resource) {
    free(resource);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS map(void *, NV_ENC_MAP_INPUT_RESOURCE *asked) {
    struct resource *resource = asked->registeredResource;
    resource->is_mapped = true;
    asked->mappedResource = resource;
    asked->mappedBufferFmt = resource->description.bufferFormat;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS unmap(void *, NV_ENC_INPUT_PTR resource) {
    ((struct resource *)resource)->is_mapped = false;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS create_bitstream(void *, NV_ENC_CREATE_BITSTREAM_BUFFER *asked) {
    asked->bitstreamBuffer = calloc(1, sizeof(struct packet));
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS unlock_bitstream(void *, NV_ENC_OUTPUT_PTR buffer) {
    struct packet *packet = buffer;
    free(packet->bytes);
    *packet = (struct packet){0};
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS destroy_bitstream(void *session, NV_ENC_OUTPUT_PTR buffer) {
    unlock_bitstream(session, buffer);
    free(buffer);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS lock_bitstream(void *, NV_ENC_LOCK_BITSTREAM *asked) {
    const struct packet *packet = asked->outputBitstream;
    asked->bitstreamBufferPtr = packet->bytes;
    asked->bitstreamSizeInBytes = packet->size;
    asked->outputTimeStamp = packet->pts;
    asked->pictureType = packet->type;
    return packet->size ? NV_ENC_SUCCESS : NV_ENC_ERR_LOCK_BUSY;
}

/* Copies a frame to the host, behind the work of the session's stream. Its chroma lies below its registered height. */
static uint8_t *download(const struct session *session, const NV_ENC_REGISTER_RESOURCE *frame) {
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW);
    CUresult (*push)(CUcontext) = dlsym(cuda, "cuCtxPushCurrent_v2");
    CUresult (*pop)(CUcontext *) = dlsym(cuda, "cuCtxPopCurrent_v2");
    CUresult (*copy)(const CUDA_MEMCPY2D *, CUstream) = dlsym(cuda, "cuMemcpy2DAsync_v2");
    CUresult (*wait)(CUstream) = dlsym(cuda, "cuStreamSynchronize");

    size_t rows = frame->height * 3 / 2;
    uint8_t *bytes = malloc(frame->pitch * rows);
    CUDA_MEMCPY2D whole = {
        .srcMemoryType = CU_MEMORYTYPE_DEVICE,
        .srcDevice = (uintptr_t)frame->resourceToRegister,
        .srcPitch = frame->pitch,
        .dstMemoryType = CU_MEMORYTYPE_HOST,
        .dstHost = bytes,
        .dstPitch = frame->pitch,
        .WidthInBytes = frame->pitch,
        .Height = rows,
    };
    CUcontext popped;
    if (push(session->context) || copy(&whole, session->stream) || wait(session->stream) || pop(&popped)) {
        abort();
    }
    dlclose(cuda);
    return bytes;
}

/* Takes NV12 or P010 apart. The first plane's bytes are those of all three. */
static struct picture to_planes(const struct session *session, const NV_ENC_REGISTER_RESOURCE *frame, const uint8_t *bytes) {
    bool is_deep = session->depth > 8;
    struct picture picture = {0};
    uint8_t *next = malloc(session->width * session->height * 3 << is_deep);
    for (int plane = 0; plane < 3; plane++) {
        bool is_chroma = plane > 0;
        uint32_t width = session->width >> is_chroma;
        picture.planes[plane] = next;
        picture.pitches[plane] = width << is_deep;
        for (uint32_t y = 0; y < session->height >> is_chroma; y++) {
            const uint8_t *row = bytes + (is_chroma * frame->height + y) * frame->pitch;
            for (uint32_t x = 0; x < width; x++) {
                uint32_t place = is_chroma ? 2 * x + plane - 1 : x;
                if (is_deep) {
                    ((uint16_t *)next)[x] = ((const uint16_t *)row)[place] >> 6;
                } else {
                    next[x] = row[place];
                }
            }
            next += picture.pitches[plane];
        }
    }
    return picture;
}

static bool code(struct session *session, const struct picture *picture) {
    bool has_packet = session->coder->encode(session->encoder, picture, session->waiting[session->filled % MOST_WAITING]);
    session->filled += has_packet;
    return has_packet;
}

static NVENCSTATUS encode(void *opened, NV_ENC_PIC_PARAMS *asked) {
    struct session *session = opened;
    if (asked->encodePicFlags & NV_ENC_PIC_FLAG_EOS) {
        while (session->filled < session->frames && code(session, NULL)) {}
        return NV_ENC_SUCCESS;
    }
    if (session->frames == setting("NVENC_CRASH_AT", -1)) {
        abort();
    }
    while (session->frames == setting("NVENC_HANG_AT", -1)) {
        pause();
    }
    const struct resource *resource = asked->inputBuffer;
    if (!resource->is_mapped) {
        return NV_ENC_ERR_RESOURCE_NOT_MAPPED;
    }

    uint8_t *bytes = download(session, &resource->description);
    struct picture picture = to_planes(session, &resource->description, bytes);
    picture.pts = asked->inputTimeStamp;
    picture.is_keyframe = asked->encodePicFlags & NV_ENC_PIC_FLAG_FORCEIDR;
    int frame = session->frames++;
    session->waiting[frame % MOST_WAITING] = asked->outputBitstream;
    code(session, &picture);
    free(picture.planes[0]);
    free(bytes);
    /* A B-frame waits for the frame after it. */
    return frame % (session->b_frames + 1) ? NV_ENC_ERR_NEED_MORE_INPUT : NV_ENC_SUCCESS;
}

static const char *last_error(void *) {
    return "the stand-in refuses it";
}

NVENCSTATUS NvEncodeAPIGetMaxSupportedVersion(uint32_t *version) {
    *version = NVENCAPI_MAJOR_VERSION << 4 | NVENCAPI_MINOR_VERSION;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS NvEncodeAPICreateInstance(NV_ENCODE_API_FUNCTION_LIST *functions) {
    *functions = (NV_ENCODE_API_FUNCTION_LIST){
        .version = functions->version,
        .nvEncOpenEncodeSessionEx = open_session,
        .nvEncDestroyEncoder = close_session,
        .nvEncGetEncodeGUIDCount = count_codecs,
        .nvEncGetEncodeGUIDs = list_codecs,
        .nvEncGetEncodeCaps = get_capability,
        .nvEncGetEncodePresetConfigEx = get_preset,
        .nvEncInitializeEncoder = initialise,
        .nvEncSetIOCudaStreams = set_streams,
        .nvEncGetSequenceParams = get_headers,
        .nvEncRegisterResource = register_resource,
        .nvEncUnregisterResource = unregister_resource,
        .nvEncMapInputResource = map,
        .nvEncUnmapInputResource = unmap,
        .nvEncCreateBitstreamBuffer = create_bitstream,
        .nvEncDestroyBitstreamBuffer = destroy_bitstream,
        .nvEncLockBitstream = lock_bitstream,
        .nvEncUnlockBitstream = unlock_bitstream,
        .nvEncEncodePicture = encode,
        .nvEncGetLastErrorString = last_error,
    };
    return NV_ENC_SUCCESS;
}
