# An image whose own copies of the repositories, with their tests and history, only root can read.
ARG IMAGE
FROM ${IMAGE}
ARG FOLDER
USER root
RUN chown root "$FOLDER" && chmod 700 "$FOLDER"
