# The connection to the harness, as `docs/drivers.md` describes it.
#
# A test can reach every global of this module. So the secret is only ever an argument, or lies in raw memory.

struct Connection
    socket::Cint
    "A test could put something that it can read behind the same descriptor."
    inode::UInt
    secret::String
end

function inode_of(descriptor::Cint)
    status = zeros(UInt8, ccall(:jl_sizeof_stat, Cint, ()))
    is_open = ccall(:jl_fstat, Cint, (Cint, Ptr{UInt8}), descriptor, status) == 0
    return is_open ? ccall(:jl_stat_ino, Cuint, (Ptr{UInt8},), status) % UInt : UInt(0)
end

function connect()
    unix, stream = UInt16(1), 1
    socket = checked(ccall(:socket, Cint, (Cint, Cint, Cint), unix, stream | CLOSE_ON_EXEC, 0), "socket")
    address = UInt8[unix, 0]
    append!(address, codeunits(ENV["XREPOTEST_CHANNEL"]))
    checked(ccall(:connect, Cint, (Cint, Ptr{UInt8}, Cuint), socket, address, length(address)), "connect")
    return socket
end

disconnect(socket::Cint) = ccall(:close, Cint, (Cint,), socket)

"The harness sends one line at a time. Empty once it has gone."
function receive(socket::Cint)
    line, chunk = UInt8[], Vector{UInt8}(undef, 16384)
    while isempty(line) || line[end] != UInt8('\n')
        count = ccall(:read, Int, (Cint, Ptr{UInt8}, Csize_t), socket, chunk, length(chunk))
        count < 0 && Libc.errno() == Libc.EINTR && continue
        count > 0 || return ""
        append!(line, view(chunk, 1:count))
    end
    pop!(line)
    return String(line)
end

function transmit(socket::Cint, bytes::Ptr{UInt8}, count::Int)
    while count > 0
        sent = ccall(:write, Int, (Cint, Ptr{UInt8}, Csize_t), socket, bytes, count)
        sent < 0 && Libc.errno() == Libc.EINTR && continue
        sent > 0 || break
        bytes, count = bytes + sent, count - sent
    end
    return nothing
end

transmit(socket::Cint, text::String) = GC.@preserve text transmit(socket, pointer(text), sizeof(text))

"It starts a new line, whatever a test has written to the socket."
sealed(connection::Connection, record::String) = string('\n', connection.secret, ' ', record, '\n')

function send(connection::Connection, record::String)
    inode_of(connection.socket) == connection.inode || leave(1)
    transmit(connection.socket, sealed(connection, record))
end

"The address of a sealed line that `mark` will send. Four numbers come first, of which the first says that it has."
function prepare_mark(connection::Connection, record::String)
    line = sealed(connection, record)
    numbers = Ptr{UInt}(Libc.malloc(4 * sizeof(UInt) + sizeof(line)))
    for (index, number) in enumerate(UInt[0, connection.socket, connection.inode, sizeof(line)])
        unsafe_store!(numbers, number, index)
    end
    GC.@preserve line unsafe_copyto!(Ptr{UInt8}(numbers + 4 * sizeof(UInt)), pointer(line), sizeof(line))
    return UInt(numbers)
end

"While this is above zero, what runs earns nothing."
const UNCREDITED = Ref(0)

"Send a prepared line, the first time. It is sent at once, so that a crash or a kill loses nothing."
function mark(address::UInt)
    unsafe_load(Ptr{UInt}(address)) == 0 && UNCREDITED[] == 0 && send_mark(Ptr{UInt}(address))
    return nothing
end

@noinline function send_mark(numbers::Ptr{UInt})
    unsafe_store!(numbers, 1)
    socket = unsafe_load(numbers, 2) % Cint
    inode_of(socket) == unsafe_load(numbers, 3) || leave(1)
    transmit(socket, Ptr{UInt8}(numbers + 4 * sizeof(UInt)), unsafe_load(numbers, 4) % Int)
end
