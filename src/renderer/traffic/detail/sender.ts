import type { Origin } from '../../../shared/model.ts'

/** Who a frame is from, as it reads in a sentence. */
export const senderOf = (from: Origin): string => (from === 'sluice' ? 'Sluice' : `the ${from}`)
