require "diff/lcs"
require "diff/lcs/block"

RSpec.describe Diff::LCS::Block, "#op" do
  def op_of(*actions)
    described_class.new(actions.map { |action| Diff::LCS::Change.new(action, 0, "x") }).op
  end

  it("is ! for a replacement") { expect(op_of("-", "+")).to eq("!") }
  it("is - for removals alone") { expect(op_of("-", "-")).to eq("-") }
  it("is + for insertions alone") { expect(op_of("+")).to eq("+") }
  it("is ^ where nothing changes") { expect(op_of("=")).to eq("^") }
end
