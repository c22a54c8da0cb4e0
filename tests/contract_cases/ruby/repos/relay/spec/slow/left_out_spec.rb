RSpec.describe(Relay) { it { expect(Relay.fee(5)).to eq(10) } }
