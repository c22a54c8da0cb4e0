# frozen_string_literal: true

# Stands in for an answer, to show that a task can be judged at all.
RSpec.describe "the project" do
  it "holds this file" do
    expect(File).to exist(__FILE__)
  end
end
