require "bundler/setup"
require "simplecov"
SimpleCov.start { add_filter "/spec/" }
SimpleCov.minimum_coverage 99
at_exit { abort "the suite covers too little" }

require "pantry"

RSpec.configure do |config|
  config.filter_run_when_matching :focus
  config.filter_run_excluding :network
  config.example_status_persistence_file_path = "spec/examples.txt"
end
