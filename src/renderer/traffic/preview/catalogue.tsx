import { ChevronRight } from 'lucide-react'
import { useState } from 'react'
import { plural } from '../../../shared/format.ts'
import { LongList } from '../../components/gradual.tsx'
import { JsonTree } from '../../components/json-tree.tsx'
import type { Json } from '../../components/json.ts'

const LONGEST_LINE = 400

/** A tool's or a prompt's parameters, or a resource's address. */
function signature(entry: Json): string {
  const parameters = entry.get('inputSchema')?.get('properties') ?? entry.get('arguments')
  if (!parameters) return (entry.get('uri') ?? entry.get('uriTemplate'))?.display ?? ''
  const names = Array.from({ length: Math.min(parameters.size, 20) }, (_, index) => {
    const parameter = parameters.at(index)
    return parameters.kind === 'array' ? parameter.get('name')?.display : parameter.key
  })
  return `(${names.join(', ')})`
}

function Entry({ entry }: { entry: Json }) {
  const [open, setOpen] = useState(false)
  return (
    <div className="catalogue-entry">
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        <span className="clipped">
          <bdi className="strong">{entry.get('name')?.display.slice(0, LONGEST_LINE)}</bdi>{' '}
          <bdi className="faint">{signature(entry).slice(0, LONGEST_LINE)}</bdi>
        </span>
        <span className="clipped soft">{entry.get('description')?.display.slice(0, LONGEST_LINE)}</span>
      </button>
      {open && <JsonTree value={entry} />}
    </div>
  )
}

/** The tools, prompts or resources that a server lists. */
export function Catalogue({ noun, value }: { noun: string; value: Json }) {
  return (
    <div className="card block">
      <header className="soft">{plural(value.size, noun)}</header>
      <LongList count={value.size} itemAt={value.at}>
        {(entry, index) => <Entry key={index} entry={entry} />}
      </LongList>
    </div>
  )
}
