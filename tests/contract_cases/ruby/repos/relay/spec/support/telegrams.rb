module Telegrams
  def words_in(text) = text.split.size
end

class Wire
  def initialize(length)
    @length = length
  end
end

module Office
end

RSpec::Matchers.define(:be_free) { match(&:zero?) }

RSpec.shared_context "a long telegram" do
  let(:telegram) { "arriving on the night train" }
end
