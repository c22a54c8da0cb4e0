ARG BASE
FROM ${BASE}
RUN install-packages ruby ruby-rspec ruby-bundler
