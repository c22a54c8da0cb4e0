# What Julia has no function for. The numbers are Linux's, on every architecture that Julia runs on.

const SIGKILL, SIGALRM, SIGPROF = 9, 14, 27

function start_timer(clock::Int, seconds::Float64)
    whole = unsafe_trunc(Clong, seconds)
    timer = Ref((Clong(0), Clong(0), whole, unsafe_trunc(Clong, (seconds - whole) * 1e6)))
    ccall(:setitimer, Cint, (Cint, Ptr{Cvoid}, Ptr{Cvoid}), clock, timer, C_NULL)
    return nothing
end

"End this process with SIGPROF after so much more CPU time. Zero sets no limit."
limit_cpu(seconds::Float64) = start_timer(2, seconds)

"End this process with SIGALRM after so much more wall time."
limit_wall(seconds::Float64) = start_timer(0, seconds)

"Exit without running the hooks that a test may have left."
leave(status::Int) = ccall(:_exit, Union{}, (Cint,), status)

"The address of a new file's bytes. What is stored there outlives a crash or a kill."
function shared_bytes(path::String, count::Int)
    read_write_create, readable_writable, shared = 0o102, 3, 1
    file = ccall(:open, Cint, (Cstring, Cint, Cint...), path, read_write_create, 0o644)
    file >= 0 && ccall(:ftruncate, Cint, (Cint, Clong), file, count) == 0 || systemerror(path)
    address = ccall(
        :mmap, Int, (Ptr{Cvoid}, Csize_t, Cint, Cint, Cint, Clong), C_NULL, count, readable_writable, shared, file, 0
    )
    address == -1 && systemerror(path)
    ccall(:close, Cint, (Cint,), file)
    return address % UInt
end

"The file descriptor through which Julia's compiler writes code to this process's memory, or -1."
function memory_descriptor()
    for name in readdir("/proc/self/fd")
        link = "/proc/self/fd/" * name
        islink(link) && endswith(readlink(link), "/mem") && return parse(Int, name)
    end
    return -1
end

"Safe only while Julia has one thread. The child leads a process group of its own."
function fork_process(memory::Int)
    child = ccall(:fork, Cint, ())
    child < 0 && systemerror("fork")
    if child == 0
        ccall(:setpgid, Cint, (Cint, Cint), 0, 0)
        # With the inherited descriptor, the child would write the code that it compiles into its parent's memory.
        read_write = 2
        own_memory = ccall(:open, Cint, (Cstring, Cint), "/proc/self/mem", read_write)
        memory < 0 || ccall(:dup2, Cint, (Cint, Cint), own_memory, memory)
    end
    return child
end

"A child's status as a shell gives it. The processes that it started end with it."
function wait_for(child::Cint)
    status = Ref{Cint}(0)
    while ccall(:waitpid, Cint, (Cint, Ptr{Cint}, Cint), child, status, 0) < 0
        Libc.errno() == Libc.EINTR || systemerror("waitpid")
    end
    ccall(:kill, Cint, (Cint, Cint), -child, SIGKILL)
    signal = status[] & 0x7f
    return Int(signal == 0 ? status[] >> 8 : 128 + signal)
end

shell(command::String) = ccall(:system, Cint, (Cstring,), command)
