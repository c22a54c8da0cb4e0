RSpec.shared_examples "a tariff" do
  it("charges by the word") { expect(Relay.fee(40)).to eq(80) }
end
