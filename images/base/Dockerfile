# Debian 13: the official slim image, or the same system bootstrapped from its packages.
ARG DEBIAN
FROM ${DEBIAN}
ENV LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive
COPY install-packages /usr/local/bin/
RUN chmod 755 /usr/local/bin/install-packages && install-packages ca-certificates
