// The progress of a script's calls as one figure, which the protocol wants to rise with every report.
import { tryParse } from '../../../shared/json-text.ts'
import { objectOr, stringOr } from '../../protocol/message.ts'

type Report = (params: string) => void

/** Gives what makes the reporter of each call. */
export function mergedProgress(report: Report): (label: string) => Report {
  const calls = new Map<object, { progress: number; total: number }>()
  let last = -Infinity
  return (label) => {
    const call = {}
    return (params) => {
      const { progress, total, message } = objectOr(tryParse(params))
      if (typeof progress !== 'number') return
      calls.set(call, { progress, total: typeof total === 'number' ? total : NaN })
      const sum = (key: 'progress' | 'total') => [...calls.values()].reduce((all, each) => all + each[key], 0)
      if (sum('progress') <= last) return
      last = sum('progress')
      const said = [label, stringOr(message)].filter(Boolean).join(': ')
      report(JSON.stringify({ progress: last, total: sum('total') || undefined, message: said }))
    }
  }
}
