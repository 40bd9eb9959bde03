import type { FileEdit } from '../../shared/clients.ts'
import { plural } from '../../shared/format.ts'
import { Banner } from '../components/banner.tsx'
import { Path } from './path.tsx'

function Hunk({ oldStart, newStart, lines }: FileEdit['hunks'][number]) {
  const countWithout = (sign: string, end: number) =>
    lines.slice(0, end).filter((line) => line[0] !== sign).length
  return (
    <div className="hunk mono">
      {lines.map((line, index) => {
        const sign = line.charAt(0)
        const Text = sign === '+' ? 'ins' : sign === '-' ? 'del' : 'span'
        const number =
          sign === '-' ? oldStart + countWithout('+', index) : newStart + countWithout('-', index)
        return (
          <div key={index} data-sign={sign}>
            <span aria-hidden>{number}</span>
            <span>{sign}</span>
            <Text className="as-written">{line.slice(1)}</Text>
          </div>
        )
      })}
    </div>
  )
}

export function FileDiff({ edit: { file, servers, hunks, warnings } }: { edit: FileEdit }) {
  return (
    <section className="card file-diff" aria-label={file}>
      <div className="line">
        <Path path={file} />
        <span className="soft" title={servers.join(', ')}>
          {plural(servers.length, 'server')}
        </span>
      </div>
      {warnings.map((warning) => (
        <Banner key={warning} tone="warning">
          {warning}
        </Banner>
      ))}
      {hunks.map((hunk) => (
        <Hunk key={hunk.oldStart} {...hunk} />
      ))}
    </section>
  )
}
