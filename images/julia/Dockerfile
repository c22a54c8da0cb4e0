ARG BASE
FROM ${BASE} AS installed
COPY host-ca.crt install-julia from_conda_forge.py /setup/
RUN sh /setup/install-julia 1.12.5 /opt/julia

FROM ${BASE}
COPY --from=installed /opt/julia /opt/julia
# Standard libraries are tasks too, and an answer must not read their tests.
RUN chmod 700 /opt/julia/share/julia/stdlib/*/*/test
ENV PATH=${PATH}:/opt/julia/bin
RUN julia --compiled-modules=strict -e 'using Test, LinearAlgebra; @test det([2.0 0; 0 3]) == big(6)'
