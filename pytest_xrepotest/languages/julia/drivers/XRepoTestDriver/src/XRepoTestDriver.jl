"Runs one answer against one focal method. It is a package so that it can be precompiled."
module XRepoTestDriver

using Test

Base.Experimental.@optlevel 1
Base.Experimental.@max_methods 1

include("system.jl")
include("forking.jl")
include("channel.jl")
include("syntax.jl")
include("loading.jl")
include("server.jl")
include("focal.jl")
include("methods.jl")
include("history.jl")
include("job.jl")
include("probes.jl")
include("steps.jl")
include("escapes.jl")
include("recorder.jl")
include("canary.jl")
include("answer.jl")
include("set_up.jl")
include("interpreter.jl")
include("control.jl")
include("judge.jl")
include("mutants.jl")
include("rehearsal.jl")

"The only argument is the package's name, which may be empty. The working folder is that of its tests."
function main()
    name, socket = pop!(ARGS), connect()
    greeting = split(receive(socket), ' ')
    if greeting[1] == "serve"
        package, folder = serve(socket, parse(UInt32, greeting[2]), name)
        socket = connect()
        greeting = split(receive(socket), ' ')
        cd(folder)
    elseif greeting[1] == "run"
        package = load_package(name)
    else
        leave(1)
    end
    connection = Connection(socket, inode_of(socket), greeting[2])
    job = Base.invokelatest(Job, package, pwd(), String(greeting[3]))::Job
    if job.action == "judge" || job.action == "control"
        Base.invokelatest(judge, job, connection, package)
    else
        Base.invokelatest(job.action == "viable" ? list_viable : run_mutants, job, connection)
    end
    leave(0)
end

include("precompile.jl")

end
