import type { CheckMaker } from '../check.ts'

/** The checks of what the specification demands. */
export const VIOLATIONS: CheckMaker[] = []
