ARG BASE
FROM ${BASE}
# Most gemspecs call git, and Bundler reads them whenever it starts.
RUN install-packages ruby ruby-rspec ruby-bundler git
