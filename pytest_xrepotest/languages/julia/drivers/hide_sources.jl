# hide_sources.jl DEPOT FOLDER: blanks the copies of a folder's files in a depot's precompiled packages.
# A test could load the unchanged function from there, and compare a mutant with it.

function hide_sources(cache::String, folder::String)
    start = Base.parse_cache_header(cache)[4]
    open(cache, "r+") do file
        seek(file, start)
        while start > 0 && (size = read(file, Int32)) > 0
            path, size = String(read(file, size)), read(file, UInt64)
            startswith(path, folder * "/") ? write(file, fill(UInt8(' '), size)) : skip(file, size)
        end
        checksum = Base._crc32c(seekstart(file), filesize(file) - sizeof(UInt32))
        write(file, checksum)
    end
end

for (folder, _, names) in walkdir(mkpath(ARGS[1] * "/compiled")), name in names
    endswith(name, ".ji") && hide_sources(joinpath(folder, name), ARGS[2])
end
