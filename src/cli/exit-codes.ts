export const EXIT = { fine: 0, failing: 1, badInput: 2, inconclusive: 3 } as const
