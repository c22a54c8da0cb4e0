# What the harness asks for. `requests.py` writes it.

struct Job
    action::String
    focal::Focal
    test_folder::String
    test_file::String
    "The answer was taken from `test_file`, and stands in for it."
    is_own_test::Bool
    "Whether the method gets probes and counts its steps, and whether it notes the exceptions that leave it."
    has_probes::Bool
    is_watched::Bool
    seed::Int
    cpu_seconds::Float64
    wall_seconds::Float64
    steps::Int
    "The answer, or for the action `viable` the methods to check."
    texts::Vector{String}
end

unhexed(field::AbstractString) = String(hex2bytes(field))

function Job(package::Package, test_folder::String, request::AbstractString)
    fields = String[unhexed(field) for field in split(request, ',')]
    action, file, first_byte, last_byte, test_file, own, probes, watched, seed, cpu, wall, steps = fields
    focal = Focal(package, file, parse(Int, first_byte), parse(Int, last_byte))
    return Job(
        action, focal, test_folder, test_file, own == "1", probes == "1", watched == "1", parse(Int, seed),
        parse(Float64, cpu), parse(Float64, wall), parse(Int, steps), fields[13:end],
    )
end

"A fork would go on with its parent's numbers. An answer's trials get the numbers that its clean run had."
function seed_generators(job::Job)
    Test.Random.seed!(job.seed)
    Libc.srand()
    return nothing
end
