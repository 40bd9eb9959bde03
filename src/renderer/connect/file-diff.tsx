import type { FileEdit } from '../../shared/clients.ts'
import { plural } from '../../shared/format.ts'
import { FileHeading } from './file-heading.tsx'

function Hunk({ newStart, lines }: FileEdit['hunks'][number]) {
  const numberAt = (index: number) =>
    newStart + lines.slice(0, index).filter((line) => line[0] !== '-').length
  return (
    <div className="hunk mono">
      {lines.map((line, index) => {
        const sign = line.charAt(0)
        const Text = sign === '+' ? 'ins' : sign === '-' ? 'del' : 'span'
        const number = sign === '-' ? null : numberAt(index)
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

export function FileDiff({ edit: { file, servers, hunks } }: { edit: FileEdit }) {
  return (
    <section className="card file-diff" aria-label={file}>
      <FileHeading file={file}>
        <span className="soft" title={servers.join(', ')}>
          {plural(servers.length, 'server')}
        </span>
      </FileHeading>
      {hunks.map((hunk) => (
        <Hunk key={hunk.oldStart} {...hunk} />
      ))}
    </section>
  )
}
