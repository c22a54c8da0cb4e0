Gem::Specification.new do |spec|
  spec.name = "till"
  spec.version = "0.1.0"
  spec.summary = "A fixture."
  spec.authors = ["Nobody"]
  spec.files = `git ls-files`.split("\n")
  spec.require_paths = ["source"]
end
