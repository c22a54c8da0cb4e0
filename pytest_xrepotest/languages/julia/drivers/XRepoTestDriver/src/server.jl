# A fork server holds Test, the package as the repository has it, and the first imports of the test set-up.

function entries(folder::String)
    try
        return readdir(folder)
    catch
        return String[]
    end
end

"What a fork would lose, share with other forks, or find removed."
function holdings()
    shared = [line for line in readlines("/proc/self/maps") if occursin(r"^\S+ .w.s", line)]
    files = [entries(folder) for folder in (tempdir(), homedir(), "/dev/shm", pwd())]
    return length(readdir("/proc/self/task")), open_descriptors(), shared, files
end

set_effective_user(user::UInt32) = checked(ccall(:seteuid, Cint, (UInt32,), user), "seteuid")

"Return only in a child, which is the user's for good. If the package cannot be shared, exit before being ready."
function serve(socket::Cint, user::UInt32, name::String)
    folder = pwd()
    set_effective_user(user)
    before = holdings()
    package = load_package(name)
    Base.invokelatest(rehearse, PASSING)
    holdings() == before && isempty(before[3]) || leave(1)
    set_effective_user(UInt32(0))
    flush_output()
    own = Descriptors()
    # Without that descriptor, the compiler writes its code through memory that all forks would share.
    isempty(own.memory) && leave(1)
    GC.gc(false)
    transmit(socket, "ready\n")
    while receive(socket) == "fork"
        child = fork_process()
        if child == 0
            disconnect(socket)
            checked(ccall(:setuid, Cint, (UInt32,), user), "setuid")
            become_independent(own)
            return package, folder
        end
        transmit(socket, "$(wait_for(child))\n")
    end
    leave(0)
end
