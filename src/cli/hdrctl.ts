import './early-engine.ts'

// In a chunk of its own, so that the engine is already opening while it loads.
void import('./program.ts').then(({ runCommand }) => runCommand())
