# What Julia has no function for. The numbers are Linux's, on every architecture that Julia runs on.

const SIGALRM, SIGPROF = 14, 27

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

checked(result::Integer, call::String) = result < 0 ? systemerror(call) : result

"The address of zeroed memory that a fork does not copy. What a child stores there outlives it."
function shared_bytes(count::Int)
    readable_writable, shared_anonymous = 3, 0x21
    address = ccall(
        :mmap, Int, (Ptr{Cvoid}, Csize_t, Cint, Cint, Cint, Clong),
        C_NULL, count, readable_writable, shared_anonymous, -1, 0,
    )
    address == -1 && systemerror("mmap")
    return address % UInt
end

release(address::UInt, count::Int) = ccall(:munmap, Cint, (UInt, Csize_t), address, count)

"A child's status as a shell gives it."
function wait_for(child::Cint)
    status = Ref{Cint}(0)
    while ccall(:waitpid, Cint, (Cint, Ptr{Cint}, Cint), child, status, 0) < 0
        Libc.errno() == Libc.EINTR || systemerror("waitpid")
    end
    signal = status[] & 0x7f
    return Int(signal == 0 ? status[] >> 8 : 128 + signal)
end

"The CPU time of this process, or of the children that it has waited for, in milliseconds."
function cpu_milliseconds(of_children::Bool)
    usage = zeros(Clong, 18)
    ccall(:getrusage, Cint, (Cint, Ptr{Clong}), of_children ? -1 : 0, usage)
    return 1000 * (usage[1] + usage[3]) + (usage[2] + usage[4]) ÷ 1000
end

"Whether other processes of the same user may read and write this one's memory."
allow_inspection(allowed::Bool) = ccall(:prctl, Cint, (Cint, Culong...), 4, allowed)

function flush_output()
    for stream in (stdout, stderr)
        Base.invokelatest(isopen, stream)::Bool && Base.invokelatest(flush, stream)
    end
    Libc.flush_cstdio()
end
