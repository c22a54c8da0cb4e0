# Someone else's image, with the dependencies that root installed made readable to the users who build and test.
ARG IMAGE
FROM ${IMAGE}
ARG FOLDERS
USER root
RUN for folder in $FOLDERS; do \
        chmod o+x "${folder%/*}" && find "$folder" ! -type l ! -perm -o+r -exec chmod o+rX {} + || exit 1; \
    done
