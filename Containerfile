# An image in which frames stay on an NVIDIA card. Run `scripts/package linux` first, and then:
#
#   docker build --file Containerfile --tag framestay dist
#   docker run --rm --gpus all --volume "$PWD:/work" framestay convert in.mov out.mp4
ARG BASE=debian:12-slim
FROM $BASE

# NVIDIA's Vulkan driver comes from the host. It needs the loader, and links to EGL and X11 even without a display.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libvulkan1 libegl1 libxext6 fontconfig-config ca-certificates \
    && rm -rf /var/lib/apt/lists/*
COPY framestay_*_amd64.deb /tmp/
RUN dpkg --install /tmp/framestay_*.deb && rm /tmp/framestay_*.deb

# Without `graphics` the container gets CUDA and no Vulkan, and without `video` no NVDEC or NVENC.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,video,graphics,utility
WORKDIR /work
ENTRYPOINT ["framestay"]
