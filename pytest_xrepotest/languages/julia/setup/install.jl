#!/usr/bin/env -S julia --startup-file=no --color=no --optimize=0
# install.jl FOLDER...: instantiates each project, keeps the environment that `Pkg.test` makes for it, and precompiles.

ENV["JULIA_SSL_CA_ROOTS_PATH"] = ENV["SSL_CERT_FILE"]
ENV["JULIA_PKG_PRECOMPILE_AUTO"] = "0"

import Pkg, TOML

const DEPOT = DEPOT_PATH[1]

struct Project
    folder::String
    "The file that lists the test dependencies, and what it held at first."
    listing::String
    listed::Dict{String,Any}
    "Where the environment of its tests goes."
    kept::String
end

function Project(folder::String)
    own, for_tests = Base.env_project_file.((folder, "$folder/test"))
    listing = for_tests isa String ? for_tests : own
    return Project(folder, listing, TOML.parsefile(listing), "$(dirname(DEPOT))/environments$folder/for-tests")
end

has_test_project(project::Project) = dirname(project.listing) != project.folder
is_standard(name) = isdir(joinpath(Sys.STDLIB, name))
cause(problem) = join(first(split(sprint(showerror, problem)), 40), ' ')

"What went wrong, or `nothing`."
function problem_with(action)
    try
        action()
        return nothing
    catch problem
        return problem
    end
end

function test_dependencies(project::Project)
    has_test_project(project) && return sort!(collect(keys(get(project.listed, "deps", Dict()))))
    return get(get(project.listed, "targets", Dict()), "test", String[])
end

"Leave only these test dependencies. A layer keeps no edit of the repository's own files."
function restrict(project::Project, names)
    listed, others = deepcopy(project.listed), setdiff(test_dependencies(project), names)
    if has_test_project(project)
        for section in ("deps", "compat", "sources"), name in others
            delete!(get(listed, section, Dict()), name)
        end
    elseif !isempty(others)
        # Pkg refuses an empty list.
        isempty(setdiff!(listed["targets"]["test"], others)) && delete!(listed["targets"], "test")
        for name in setdiff(others, keys(get(listed, "deps", Dict())))
            delete!(get(listed, "sources", Dict()), name)
        end
    end
    open(file -> TOML.print(file, listed), project.listing, "w")
end

"The process that would run the tests copies its environment instead. In a workspace, that is the folder `test` itself."
function keep_test_environment(project::Project)
    Pkg.project().ispackage || return
    tests = mkpath("$(project.folder)/test")
    keep = """
        environment = dirname(Base.active_project())
        samefile(environment, $(repr(tests))) || cp(environment, mkpath($(repr(project.kept))); force=true)
        exit()"""
    # Pkg demands this file, which a later commit with the same manifests may add.
    is_ours = !isfile("$tests/runtests.jl")
    touch("$tests/runtests.jl")
    try
        Pkg.test(; julia_args=["--eval", keep], io=devnull)
    finally
        is_ours && rm("$tests/runtests.jl")
    end
end

function install_all(project::Project)
    Pkg.instantiate()
    keep_test_environment(project)
end

"Install what the package needs, and as many of its test dependencies as can be had."
function install_each(project::Project)
    restrict(project, [])
    problem = problem_with(Pkg.instantiate)
    if problem !== nothing && !all(is_standard, keys(Pkg.project().dependencies))
        showerror(stderr, problem)
        exit(1)
    end
    installed = String[]
    for name in test_dependencies(project)
        restrict(project, [installed; name])
        if (problem = problem_with(() -> install_all(project))) === nothing
            push!(installed, name)
        elseif !is_standard(name)
            println("xrepotest: the test dependency $name is not installed: ", cause(problem))
        end
    end
    restrict(project, installed)
end

"With the flag that tests run with. A package that does not load is for the control test to name."
function precompile_packages(project::Project)
    for each in (isdir(project.kept) ? [project.kept] : unique([project.folder, dirname(project.listing)]))
        code = "Base.Precompilation.precompilepkgs()"
        run(ignorestatus(`julia --startup-file=no --color=no --check-bounds=yes --project=$each --eval $code`))
    end
end

"As `drivers/hide_sources.jl` does, blank the copies of the repository's files that precompiling keeps."
function hide_sources(cache::String, folders::Vector{String})
    start = Base.parse_cache_header(cache)[4]
    open(cache, "r+") do file
        seek(file, start)
        while start > 0 && (size = read(file, Int32)) > 0
            path, size = String(read(file, size)), read(file, UInt64)
            any(startswith.(path, folders .* "/")) ? write(file, fill(UInt8(' '), size)) : skip(file, size)
        end
        checksum = Base._crc32c(seekstart(file), filesize(file) - sizeof(UInt32))
        write(file, checksum)
    end
end

# Pkg looks for a server's token in its first depot.
symlink(mkpath("$(homedir())/.julia/servers"), "$(mkpath(DEPOT))/servers")
if (unreachable = problem_with(Pkg.Registry.add)) !== nothing
    println("xrepotest: Julia's registry is out of reach: ", cause(unreachable))
    # Packages that are named by their path or address need none.
    empty!(Pkg.Registry.DEFAULT_REGISTRIES)
end
for project in Project.(realpath.(ARGS))
    Pkg.activate(project.folder; io=devnull)
    problem_with(() -> install_all(project)) === nothing || install_each(project)
    precompile_packages(project)
end
for (folder, _, names) in walkdir(mkpath("$DEPOT/compiled")), name in names
    endswith(name, ".ji") && hide_sources(joinpath(folder, name), String[realpath(each) for each in ARGS])
end
for name in ("servers", "logs", "registries", "clones", "scratchspaces")
    rm("$DEPOT/$name"; force=true, recursive=true)
end
