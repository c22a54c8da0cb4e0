# A fork shares the kernel's objects with its parent, and Julia's libuv has no `uv_loop_fork`.
# So a child puts objects of its own behind the same descriptors.

const CLOSE_ON_EXEC = 0o2000000

"The descriptors that belong to Julia's runtime."
struct Descriptors
    "The compiler writes code through this one. The inherited one would write it into the parent."
    memory::Vector{Cint}
    "Each `eventfd`, and its count."
    counters::Vector{Pair{Cint,UInt}}
    "The two ends of a pipe, and how many bytes it holds."
    pipes::Vector{NTuple{3,Cint}}
    "Each `epoll`, with the descriptor, the events and the data of each of its entries."
    polls::Vector{Pair{Cint,Vector{NTuple{3,UInt64}}}}
end

"Each open descriptor, and what it names."
function open_descriptors()
    found = Pair{Cint,String}[]
    for name in readdir("/proc/self/fd")
        link = "/proc/self/fd/" * name
        islink(link) && push!(found, parse(Cint, name) => readlink(link))
    end
    return found
end

status_flags(descriptor::Cint) = ccall(:fcntl, Cint, (Cint, Cint, Cint...), descriptor, 3, 0)

"The words of those lines about a descriptor that start with `key`."
function details(descriptor::Cint, key::String)
    return [split(line) for line in split(read("/proc/self/fdinfo/$descriptor", String), '\n') if startswith(line, key)]
end

function Descriptors()
    # libuv fills its `epoll` only when its loop runs. Without that entry, a child never learns that a process ended.
    Base.process_events()
    own, opened = Descriptors([], [], [], []), open_descriptors()
    hex(word) = parse(UInt64, word; base=16)
    for (descriptor, name) in opened
        if startswith(name, "/proc/") && endswith(name, "/mem")
            push!(own.memory, descriptor)
        elseif name == "anon_inode:[eventfd]"
            push!(own.counters, descriptor => hex(details(descriptor, "eventfd-count:")[1][2]))
        elseif name == "anon_inode:[eventpoll]"
            entries = [(parse(UInt64, each[2]), hex(each[4]), hex(each[6])) for each in details(descriptor, "tfd:")]
            push!(own.polls, descriptor => entries)
        elseif startswith(name, "pipe:") && status_flags(descriptor) & 3 == 0
            for (writer, other) in opened
                other == name && status_flags(writer) & 3 == 1 || continue
                held, count_unread = Ref{Cint}(0), startswith(String(Sys.ARCH), "p") ? 0x4004667f : 0x541b
                ccall(:ioctl, Cint, (Cint, Culong, Ptr{Cint}...), descriptor, count_unread, held)
                push!(own.pipes, (descriptor, writer, held[]))
            end
        end
    end
    return own
end

function substitute(old::Cint, new::Cint)
    ccall(:fcntl, Cint, (Cint, Cint, Cint...), checked(new, "open"), 4, status_flags(old))
    checked(ccall(:dup3, Cint, (Cint, Cint, Cint), new, old, CLOSE_ON_EXEC), "dup3")
    ccall(:close, Cint, (Cint,), new)
    return nothing
end

"The first thing that a child does, once it is the user that it will stay."
function become_independent(own::Descriptors)
    allow_inspection(true)
    for descriptor in own.memory
        substitute(descriptor, ccall(:open, Cint, (Cstring, Cint), "/proc/self/mem", 2))
    end
    for (descriptor, count) in own.counters
        substitute(descriptor, ccall(:eventfd, Cint, (Cuint, Cint), count % Cuint, 0))
    end
    for (reader, writer, held) in own.pipes
        ends = Cint[-1, -1]
        ccall(:pipe, Cint, (Ptr{Cint},), ends)
        # libuv keeps a byte in one, as a lock.
        ccall(:write, Int, (Cint, Ptr{UInt8}, Csize_t), ends[2], zeros(UInt8, held), held)
        substitute(reader, ends[1])
        substitute(writer, ends[2])
    end
    for (poll, entries) in own.polls
        substitute(poll, ccall(:epoll_create1, Cint, (Cint,), 0))
        for (watched, events, data) in entries
            padding = Sys.ARCH in (:x86_64, :i686) ? () : (0,)
            event = UInt32[events, padding..., data % UInt32, data >> 32]
            ccall(:epoll_ctl, Cint, (Cint, Cint, Cint, Ptr{UInt32}), poll, 1, watched, event)
        end
    end
    # The thread that waited for signals is gone, so they have to end the process by themselves.
    interrupt, set_mask = 2, 2
    ccall(:signal, Ptr{Cvoid}, (Cint, Ptr{Cvoid}), interrupt, C_NULL)
    ccall(:sigprocmask, Cint, (Cint, Ptr{UInt8}, Ptr{Cvoid}), set_mask, zeros(UInt8, 128), C_NULL)
    return nothing
end

"Safe only while Julia runs its code on one thread."
fork_process() = checked(ccall(:fork, Cint, ()), "fork")
