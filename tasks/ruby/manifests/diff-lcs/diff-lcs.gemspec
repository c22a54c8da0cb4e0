Gem::Specification.new do |spec|
  spec.name = "diff-lcs"
  spec.version = "1.5.1"
  spec.summary = "diff-lcs, laid out for testing"
  spec.authors = ["The diff-lcs authors"]
  spec.files = Dir["lib/**/*.rb"]
end
