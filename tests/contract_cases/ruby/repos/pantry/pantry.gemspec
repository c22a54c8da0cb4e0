Gem::Specification.new do |spec|
  spec.name = "pantry"
  spec.version = "0.1.0"
  spec.summary = "A fixture."
  spec.authors = ["Nobody"]
  spec.files = `git ls-files`.split("\n")
end
