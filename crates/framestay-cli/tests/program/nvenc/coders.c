/* x264 and x265, set up as NVENC was asked to be: its size, B-frames, GOP and colour tags. The quantiser is fixed. */

#include "coder.h"

#include <stdlib.h>
#include <string.h>
#include <x264.h>
#include <x265.h>

enum { QUANTISER = 18 };

static void append(struct packet *packet, const uint8_t *bytes, uint32_t size) {
    packet->bytes = realloc(packet->bytes, packet->size + size);
    memcpy(packet->bytes + packet->size, bytes, size);
    packet->size += size;
}

static int keyframe_interval(const NV_ENC_CONFIG *config) {
    return config->gopLength > 1 << 20 ? 1 << 20 : config->gopLength;
}

static void *open_h264(const NV_ENC_INITIALIZE_PARAMS *asked, int depth, struct packet *headers) {
    const NV_ENC_CONFIG *config = asked->encodeConfig;
    const NV_ENC_CONFIG_H264_VUI_PARAMETERS *tags = &config->encodeCodecConfig.h264Config.h264VUIParameters;
    x264_param_t own;
    x264_param_default_preset(&own, "superfast", "zerolatency");
    own.i_log_level = X264_LOG_NONE;
    own.i_threads = 1;
    own.i_width = asked->encodeWidth;
    own.i_height = asked->encodeHeight;
    own.i_bitdepth = depth;
    own.i_fps_num = asked->frameRateNum;
    own.i_fps_den = asked->frameRateDen;
    own.i_bframe = config->frameIntervalP - 1;
    own.i_bframe_adaptive = X264_B_ADAPT_NONE;
    own.i_bframe_pyramid = X264_B_PYRAMID_NONE;
    own.i_keyint_max = keyframe_interval(config);
    own.i_scenecut_threshold = 0;
    own.b_repeat_headers = config->encodeCodecConfig.h264Config.repeatSPSPPS;
    own.rc.i_rc_method = X264_RC_CQP;
    own.rc.i_qp_constant = QUANTISER;
    if (tags->videoSignalTypePresentFlag) {
        own.vui.b_fullrange = tags->videoFullRangeFlag;
        own.vui.i_colorprim = tags->colourPrimaries;
        own.vui.i_transfer = tags->transferCharacteristics;
        own.vui.i_colmatrix = tags->colourMatrix;
    }

    x264_t *encoder = x264_encoder_open(&own);
    x264_nal_t *units;
    int count = 0;
    if (encoder) {
        x264_encoder_headers(encoder, &units, &count);
    }
    for (int unit = 0; unit < count; unit++) {
        if (units[unit].i_type != NAL_SEI) {
            append(headers, units[unit].p_payload, units[unit].i_payload);
        }
    }
    return encoder;
}

static bool encode_h264(void *encoder, const struct picture *picture, struct packet *packet) {
    x264_picture_t in, out;
    x264_nal_t *units;
    int count;
    x264_picture_init(&in);
    if (picture) {
        in.i_pts = picture->pts;
        in.i_type = picture->is_keyframe ? X264_TYPE_IDR : X264_TYPE_AUTO;
        in.img.i_csp = X264_CSP_I420;
        in.img.i_plane = 3;
        memcpy(in.img.plane, picture->planes, sizeof picture->planes);
        memcpy(in.img.i_stride, picture->pitches, sizeof picture->pitches);
    }
    int size = x264_encoder_encode(encoder, &units, &count, picture ? &in : NULL, &out);
    if (size <= 0) {
        return false;
    }
    append(packet, units[0].p_payload, size);
    packet->pts = out.i_pts;
    packet->type = out.b_keyframe ? NV_ENC_PIC_TYPE_IDR : IS_X264_TYPE_B(out.i_type) ? NV_ENC_PIC_TYPE_B : NV_ENC_PIC_TYPE_P;
    return true;
}

static void close_h264(void *encoder) {
    x264_encoder_close(encoder);
}

struct hevc {
    const x265_api *api;
    x265_param *parameters;
    x265_encoder *encoder;
};

static void *open_hevc(const NV_ENC_INITIALIZE_PARAMS *asked, int depth, struct packet *headers) {
    const NV_ENC_CONFIG *config = asked->encodeConfig;
    const NV_ENC_CONFIG_HEVC_VUI_PARAMETERS *tags = &config->encodeCodecConfig.hevcConfig.hevcVUIParameters;
    const x265_api *api = x265_api_get(depth);
    x265_param *own = api->param_alloc();
    api->param_default_preset(own, "ultrafast", "zerolatency");
    own->logLevel = X265_LOG_NONE;
    own->sourceWidth = asked->encodeWidth;
    own->sourceHeight = asked->encodeHeight;
    own->fpsNum = asked->frameRateNum;
    own->fpsDenom = asked->frameRateDen;
    own->bframes = config->frameIntervalP - 1;
    own->lookaheadDepth = own->bframes ? own->bframes + 1 : 0;
    own->bBPyramid = 0;
    own->bOpenGOP = 0;
    own->bEmitInfoSEI = 0;
    own->keyframeMax = keyframe_interval(config);
    own->bRepeatHeaders = config->encodeCodecConfig.hevcConfig.repeatSPSPPS;
    own->rc.rateControlMode = X265_RC_CQP;
    own->rc.qp = QUANTISER;
    if (tags->videoSignalTypePresentFlag) {
        own->vui.bEnableVideoSignalTypePresentFlag = own->vui.bEnableColorDescriptionPresentFlag = 1;
        own->vui.bEnableVideoFullRangeFlag = tags->videoFullRangeFlag;
        own->vui.colorPrimaries = tags->colourPrimaries;
        own->vui.transferCharacteristics = tags->transferCharacteristics;
        own->vui.matrixCoeffs = tags->colourMatrix;
    }

    x265_encoder *encoder = api->encoder_open(own);
    if (!encoder) {
        api->param_free(own);
        return NULL;
    }
    x265_nal *units;
    uint32_t count;
    int size = api->encoder_headers(encoder, &units, &count);
    append(headers, units[0].payload, size);
    struct hevc *hevc = malloc(sizeof *hevc);
    *hevc = (struct hevc){api, own, encoder};
    return hevc;
}

static bool encode_hevc(void *encoder, const struct picture *picture, struct packet *packet) {
    struct hevc *hevc = encoder;
    x265_picture in, out;
    x265_nal *units;
    uint32_t count;
    hevc->api->picture_init(hevc->parameters, &in);
    hevc->api->picture_init(hevc->parameters, &out);
    if (picture) {
        in.pts = picture->pts;
        in.sliceType = picture->is_keyframe ? X265_TYPE_IDR : X265_TYPE_AUTO;
        memcpy(in.planes, picture->planes, sizeof picture->planes);
        memcpy(in.stride, picture->pitches, sizeof picture->pitches);
    }
    if (hevc->api->encoder_encode(hevc->encoder, &units, &count, picture ? &in : NULL, &out) <= 0) {
        return false;
    }
    for (uint32_t unit = 0; unit < count; unit++) {
        append(packet, units[unit].payload, units[unit].sizeBytes);
    }
    packet->pts = out.pts;
    packet->type = IS_X265_TYPE_I(out.sliceType) ? NV_ENC_PIC_TYPE_IDR : IS_X265_TYPE_B(out.sliceType) ? NV_ENC_PIC_TYPE_B : NV_ENC_PIC_TYPE_P;
    return true;
}

static void close_hevc(void *encoder) {
    struct hevc *hevc = encoder;
    hevc->api->encoder_close(hevc->encoder);
    hevc->api->param_free(hevc->parameters);
    free(hevc);
}

const struct coder H264_CODER = {open_h264, encode_h264, close_h264};
const struct coder HEVC_CODER = {open_hevc, encode_hevc, close_hevc};
