# rootfs.tar holds Debian's essential packages, unpacked but unknown to dpkg, and their files in /debs.
FROM scratch AS installed
ADD rootfs.tar /
COPY second-stage /second-stage
ARG MIRROR
RUN ["/bin/sh", "/second-stage"]

FROM scratch
COPY --from=installed / /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
