import { plural } from '../../../shared/format.ts'

export function Omitted({ count }: { count: number }) {
  return (
    count > 0 && (
      <p className="soft">Too many to list: {plural(count, 'more notification')} belong to this call.</p>
    )
  )
}
