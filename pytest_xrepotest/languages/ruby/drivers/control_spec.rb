# frozen_string_literal: true

# Stands in for an answer, to show that a task can be judged at all.
XRepoTest.helpers.each { |helper| require helper }

RSpec.describe "the project" do
  it "runs an example under its helpers" do
    raise "the file is gone" unless File.exist?(__FILE__)
  end
end
