require_relative "lib/relay/version"

Gem::Specification.new("relay", Relay::VERSION) do |spec|
  spec.summary = "Passes messages on"
  spec.authors = ["pytest-xrepotest"]
end
